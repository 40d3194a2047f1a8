/* The versions that Skerry states. Its own release, SKERRY_VERSION, comes from the build. */
#pragma once

/* Programs talk only to those of the same protocol. It rises when a message cannot change by gaining fields. */
#define SKERRY_PROTOCOL 1U

/* The release of Slurm whose commands and output Skerry follows. Tools read it to decide what they may use. */
#define SLURM_RELEASE "22.05.8"
