/* Tells whether anything that nats-server reads has changed. */
#pragma once

/* A digest of a configuration, of the files that it includes, and of the keys and certificates that they name. A file
 * that cannot be read counts as empty. The caller frees it. */
char *fingerprint_conf(const char *path);
