/* Keeps the best plan that was timed, and how far the search for it has come, in the cache. */
#include "runtime/device/executor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Outputs this close together decide how many steps are worth fusing. */
enum { SHORT_STRETCH = 32 };

static const char *path_for(struct executor *executor, struct arena *arena, const char *problem) {
  const struct machine *machine = &executor->device.machine;
  const char *key[] = {problem,
                       executor->device.backend->name,
                       machine->name,
                       machine->target,
                       executor->device.backend->toolchain->identity(arena, machine),
                       NULL};
  return cache_path(arena, &executor->cache, "tuned", "json", key);
}

static const char *describe_problem(const struct executor *executor, struct arena *arena, uint64_t hash, int layout,
                                    int blocks) {
  struct request request = step_request(executor);
  return format(arena, "%" PRIx64 " %d %d %d %d %d %d %d %d %d %d", hash, layout, request.machine->warp,
                executor->context->ranks.count, part_count(request.placements), request.machine->units, blocks,
                request.schedule, request.fuse_stages, request.fuse_steps, request.single_step_because != NULL);
}

static const char *describe_stretch(const struct executor *executor, struct arena *arena) {
  int64_t stretch = step_request(executor).single_step_because ? INT64_MAX : steps_between_outputs(executor->pipeline);
  return stretch < SHORT_STRETCH ? format(arena, " every %" PRId64, stretch) : "";
}

static const char *exact_path(struct executor *executor, struct arena *arena, const char *stretch) {
  const struct mesh *mesh = executor->pipeline->graph->domain.mesh;
  const char *problem =
      describe_problem(executor, arena, program_hash(arena, executor->pipeline->step, false),
                       mesh ? mesh->distance : (int)executor->store.placements->storage, executor->blocks);
  return path_for(executor, arena, format(arena, "%s%s", problem, stretch));
}

/* The step's operations and shifts, which are the same on a grid of another size. */
static uint64_t form_hash(struct arena *arena, const struct program *step) {
  const struct graph *graph = step->graph;
  uint64_t *hashes = NEW(arena, uint64_t, graph->nodes.count),
           hash = hash_bytes(graph->domain.single, graph->domain.periodic, sizeof graph->domain.periodic);
  for (int id = 1; id < graph->nodes.count; id++) {
    const struct node *node = node_at(graph, id);
    uint64_t facts[] = {node->axis, node->op == OP_MAP && node->scale == 1 ? node->lo : 0, hashes[node->args[0]],
                        hashes[node->args[1]], hashes[node->args[2]]};
    hashes[id] = hash_bytes(hash_string(0, op_facts(node->op)->name), facts, sizeof facts);
  }
  for (int i = 0; i < step->results.count; i++) hash = hash_bytes(hash, &hashes[step->results.at[i].node], sizeof hash);
  return hash;
}

/* All grids whose points round to the same power of two share a file. `octaves` picks a larger or smaller power. */
static const char *nearby_path(struct executor *executor, struct arena *arena, int octaves) {
  const struct grid *domain = &executor->pipeline->graph->domain;
  const char *problem = describe_problem(executor, arena, form_hash(arena, executor->pipeline->step),
                                         (int)executor->store.placements->storage, 0);
  return path_for(executor, arena,
                  format(arena, "%s%s near %d %ld", problem, describe_stretch(executor, arena), domain->dimensions,
                         lround(log2((double)domain->points)) + octaves));
}

/* A file that `tune` wrote has no "search", and is final. */
static struct search_record read_record(struct arena *arena, const char *path, const char *json) {
  json_t *search = json_object_get(json_object_get(parse_json(arena, path, json), "measured"), "search"),
         *tried = json_object_get(search, "tried");
  struct search_record record = {.is_settled = !json_is_true(json_object_get(search, "open")),
                                 .compile_seconds = json_number_value(json_object_get(search, "compile_seconds"))};
  for (size_t i = 0; i < json_array_size(tried); i++) {
    const char *key = json_string_value(json_array_get(tried, i));
    if (key) APPEND(arena, record.tried, strtoull(key, NULL, 16));
  }
  return record;
}

json_t *record_json(struct arena *arena, const struct search_record *record) {
  json_t *tried = pack_json(arena, "[]");
  for (int i = 0; i < record->tried.count; i++)
    append_json(arena, tried, string_json(arena, format(arena, "%" PRIx64, record->tried.at[i])));
  return pack_json(arena, "{sb sO sO}", "open", !record->is_settled, "compile_seconds",
                   rounded_json(arena, "%.3g", record->compile_seconds), "tried", tried);
}

struct recollection {
  struct executor *executor;
  const char *path;
  struct plan plan;
  struct search_record record;
};

static void recall(void *context) {
  struct recollection *recollection = context;
  struct request request = step_request(recollection->executor);
  struct arena *arena = &recollection->executor->context->arena;
  const char *json = read_shared_source(recollection->executor->context, arena, recollection->path);
  recollection->plan = read_plan(arena, &request, recollection->path, json);
  recollection->record = read_record(arena, recollection->path, json);
}

static bool exists(struct executor *executor, const char *path) {
  bool found = !access(path, F_OK);
  ranks_share(&executor->context->ranks, &found, sizeof found);
  return found;
}

static bool recall_exact(struct executor *executor, const char *path, struct recollection *recollection) {
  *recollection = (struct recollection){executor, .path = path};
  if (ranks_attempt(&executor->context->ranks, recall, recollection)) return true;
  note(executor->context, STPIPE_WARNING,
       format(&executor->context->arena, "the tuning file is damaged, and is ignored: %s",
              executor->context->error.message));
  return false;
}

/* Another size's plan may not fit this one, or fill the device badly. */
static bool recall_nearby(struct executor *executor, const struct plan *models, struct recollection *recollection) {
  const double most_doubt = 1.3;
  static const int octaves[] = {0, -1, 1};
  for (int i = 0; i < COUNT_OF(octaves); i++) {
    *recollection =
        (struct recollection){executor, .path = nearby_path(executor, &executor->context->arena, octaves[i])};
    if (exists(executor, recollection->path) && ranks_attempt(&executor->context->ranks, recall, recollection) &&
        recollection->plan.seconds <= most_doubt * models->seconds)
      return true;
  }
  return false;
}

void add_tuned(struct executor *executor, const struct plan *models, plan_list *plans) {
  struct arena *arena = &executor->context->arena;
  struct recollection recollection;
  const char *own = exact_path(executor, arena, describe_stretch(executor, arena)),
             *path = exists(executor, own) ? own : exact_path(executor, arena, "");
  bool is_exact = exists(executor, path);
  if (!(is_exact ? recall_exact(executor, path, &recollection) : recall_nearby(executor, models, &recollection)))
    return;
  APPEND(arena, *plans, recollection.plan);
  executor->plan_origin = is_exact ? "tuned" : "tuned at another size";
  if (is_exact && path == own) executor->record = recollection.record;
}

static void write_whole(struct arena *arena, const char *path, const struct text *text) {
  const char *draft = cache_temporary(arena, path);
  write_file(arena, draft, text->chars, text->length);
  cache_move(arena, draft, path);
}

const char *remember_plan(struct executor *executor, struct arena *arena, const json_t *plan) {
  struct text text = text_new(arena);
  print_json(&text, plan, JSON_FOR_EDITING);
  const char *path = exact_path(executor, arena, describe_stretch(executor, arena));
  write_whole(arena, path, &text);
  write_whole(arena, nearby_path(executor, arena, 0), &text);
  return path;
}
