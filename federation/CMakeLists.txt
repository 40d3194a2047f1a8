pkg_check_modules(libmicrohttpd REQUIRED QUIET IMPORTED_TARGET libmicrohttpd)
skerry_component(federation common PkgConfig::libmicrohttpd PkgConfig::libnats PkgConfig::openssl PkgConfig::libsodium PkgConfig::libuv
    PkgConfig::munge)
skerry_program(skerry-fedd main.c federation)
