skerry_component(cluster common federation PkgConfig::libsodium PkgConfig::sqlite3)
skerry_program(skerry-ctld main.c cluster PkgConfig::libnats PkgConfig::libuv)
skerry_program(skerry-simulate simulate_main.c cluster)
