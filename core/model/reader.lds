{
  global: tenon_get_reader;
  local: *;
};
