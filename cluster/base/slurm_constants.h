/* The numbers that scripts written for Slurm compare with. */
#pragma once

#define NO_VAL16 0xfffeU
#define NO_VAL 0xfffffffeU
#define NICE_OFFSET 0x80000000U

/* Lua has these two as floats. */
#define NO_VAL64 0x1p64
#define MEM_PER_CPU 0x1p63

enum {
    JOB_SHARED_NONE,
    JOB_SHARED_OK,
    JOB_SHARED_USER,
};

enum {
    KILL_INV_DEP = 1,
    NO_KILL_INV_DEP = 2,
};
