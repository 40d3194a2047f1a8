/* The manual's page of keys, made from the key tables. */
#pragma once

void key_reference_print(void);
