# find_package(Tenon) gives:
#   Tenon::tenon   the library for applications
#   Tenon::abi     the headers for plugins
#   tenon_add_plugin(NAME [SDK [PLANNING]] SOURCE...), which builds libtenon_NAME.so

get_filename_component(Tenon_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET Tenon::abi)
  add_library(Tenon::abi INTERFACE IMPORTED)
  set_target_properties(Tenon::abi PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${Tenon_PREFIX}/include")

  add_library(Tenon::tenon SHARED IMPORTED)
  set_target_properties(Tenon::tenon PROPERTIES
    IMPORTED_LOCATION "${Tenon_PREFIX}/lib/libtenon.so"
    INTERFACE_LINK_LIBRARIES Tenon::abi)
endif()

function(tenon_add_plugin name)
  cmake_parse_arguments(PLUGIN "SDK;PLANNING" "" "" ${ARGN})
  get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." ABSOLUTE)
  add_library(${name} MODULE ${PLUGIN_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME tenon_${name}
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE Tenon::abi m)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${prefix}/share/plugin.lds" "LINKER:-z,defs")
  if(PLUGIN_PLANNING)
    target_sources(${name} PRIVATE "${prefix}/src/planning.cc")
  endif()
  if(PLUGIN_SDK)
    target_sources(${name} PRIVATE "${prefix}/src/sdk.cc")
    target_compile_features(${name} PRIVATE cxx_std_20)
  endif()
endfunction()
