/* The release of Slurm whose commands and output Skerry follows. Tools read it to decide what they may use. */
#pragma once

#define SLURM_RELEASE "22.05.8"
