#include "pipelines/product/geometry.h"

uint64_t geometry_hash(const struct graph *graph, const struct geometry *geometry) {
  uint64_t hash = geometry->coordinates;
  if (geometry->radius) hash = hash_bytes(hash, &node_at(graph, geometry->radius)->value, sizeof(double));
  for (int axis = 0; axis < AXES; axis++) {
    int data = graph->lines[axis] ? graph->lines[axis] : geometry->vertices[axis];
    if (data) hash = hash_bytes(hash + axis, &graph->data.at[data - 1].hash, sizeof hash);
  }
  return hash;
}
