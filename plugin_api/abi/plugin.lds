{
  global: tenon_get_plugin;
  local: *;
};
