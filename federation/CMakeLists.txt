skerry_component(federation common PkgConfig::libnats PkgConfig::libsodium PkgConfig::libuv PkgConfig::munge)
skerry_program(skerry-fedd main.c federation)
