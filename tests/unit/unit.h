/* cmocka, with the headers that it expects first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* A test's name is the promise that it checks. */
#define TEST(name) static void name(void **state G_GNUC_UNUSED)
