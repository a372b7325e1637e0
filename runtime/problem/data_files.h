/* Reads the tables and lists of points that a pipeline names. */
#ifndef RUNTIME_PROBLEM_DATA_FILES_H
#define RUNTIME_PROBLEM_DATA_FILES_H

#include "pipelines/product/data.h"

extern const struct data_readers DATA_READERS;

#endif
