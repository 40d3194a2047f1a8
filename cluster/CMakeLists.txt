skerry_component(cluster common PkgConfig::libsodium PkgConfig::sqlite3)
# Of the federation folder it takes only the protocol, and so none of fedd's libraries.
target_sources(cluster PRIVATE $<TARGET_OBJECTS:federation-protocol>)
skerry_program(skerry-ctld main.c cluster PkgConfig::libnats PkgConfig::openssl PkgConfig::libuv)
skerry_program(skerry-simulate simulate_main.c cluster)
skerry_program(skerry-reaper reaper_main.c common)

# The only program that links Lua.
pkg_check_modules(lua REQUIRED QUIET IMPORTED_TARGET lua5.4)
target_include_directories(cluster-lua SYSTEM PRIVATE ${lua_INCLUDE_DIRS})
skerry_program(skerry-lua lua_main.c cluster PkgConfig::lua)
