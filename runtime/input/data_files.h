/* Reads the tables, lists of points and times of records that a pipeline names. */
#ifndef RUNTIME_INPUT_DATA_FILES_H
#define RUNTIME_INPUT_DATA_FILES_H

#include "pipelines/pipeline.h"

extern const struct data_readers DATA_READERS;

#endif
