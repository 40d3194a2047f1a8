/* A site's keys and peers, in a folder of their own. */
#pragma once

#include "common/bus/keyring.h"

typedef struct test_site {
    const char *name;
    char *folder;
    peers *trusted;
    keyring *keys;
} test_site;

test_site test_site_new(const char *name);
void test_site_clear(test_site *site);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(test_site, test_site_clear)

/* Pins the other's present key. lines go in its file too. */
void test_site_trust(test_site *site, const test_site *other, const char *lines);

/* Forgets all that is not in the files, as a restart does. */
void test_site_restart(test_site *site);

/* Another host of the site, with the key that it has now and no peers. */
test_site test_site_copy(const test_site *site);

void test_site_begin_rotation(test_site *site);
void test_site_finish_rotation(test_site *site, int64_t now);

/* Hands the site a broadcast of the other's. NULL if it can read that, or else why not, interned. */
const char *test_site_hears(const test_site *site, const test_site *other, int64_t now);
