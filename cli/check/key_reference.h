/* The manual's page of keys, made from the key tables. */
#pragma once

void reference_print(void);
