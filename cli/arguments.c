#include "cli/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

static const struct command {
  const char *name;
  enum tool tool;
  const char *help, *details, *example;
} commands[] = {
    {"run", TOOL_RESULT, "integrate a pipeline",
     "Prints the plan, the monitors and the speed, and writes the pipeline's outputs. Ctrl-C stops it at "
     "a\ncheckpoint. Under mpirun it uses all ranks.",
     "heat.cfg --set 'grid.points=[64,64]' --save final"},
    {"check", TOOL_CHECK, "report errors, touching no device and no output",
     "Reads the pipeline, and the shapes of the files that it names.", "heat.cfg"},
    {"plan", TOOL_PLAN, "show what is fused, how it is tiled, and why",
     "With --json it prints a plan that can be edited and given to --plan.", "heat.cfg --target sm_90"},
    {"emit", TOOL_EMIT, "print the step's kernels",
     "With --target it also compiles them, and reports their registers and spills.", "heat.cfg --target gfx90a"},
    {"tune", TOOL_TUNE, "time candidate plans, and remember the best",
     "Later runs of the same problem on the same device use the winner. It writes no output.", "heat.cfg --budget 120"},
    {"bench", TOOL_BENCH, "time the plan beside the unfused one and a copy",
     "Also gives the energy, where the device counts it. It writes no output.", "heat.cfg"},
    {"devices", TOOL_DEVICES, "list the back ends of this build and machine", "Says why any is missing.", "--json"},
    {"methods", TOOL_METHODS, "list the time-stepping methods", "Any of them can stand in time.method.", "--json"},
};

enum {
  RUN = 1 << TOOL_RESULT,
  SHOWING = 1 << TOOL_PLAN | 1 << TOOL_EMIT,
  TIMING = 1 << TOOL_TUNE | 1 << TOOL_BENCH,
  WITH_FILE = RUN | SHOWING | TIMING | 1 << TOOL_CHECK,
  ALL = WITH_FILE | 1 << TOOL_DEVICES | 1 << TOOL_METHODS
};

static const struct flag {
  const char *name, *value;
  int commands;
  const char *help;
} flags[] = {
    {"set", "PATH=VALUE", WITH_FILE, "override or add a setting"},
    {"backend", "NAME", WITH_FILE, "auto, cpu, cuda, hip, opencl or reference"},
    {"schedule", "NAME", WITH_FILE, "auto, unfused, tile or multi"},
    {"fuse-stages", "N", WITH_FILE, "stages in each fused group"},
    {"fuse-steps", "N", WITH_FILE, "whole steps in each fused group"},
    {"blocks", "N", WITH_FILE, "blocks to cut the domain into"},
    {"threads", "N", WITH_FILE, "CPU workers"},
    {"devices", "LIST", WITH_FILE, "the GPUs to use, such as 0,1"},
    {"ranks", "N", SHOWING, "plan for this many MPI ranks"},
    {"trace", "FILE", RUN, "record when tasks ran and halos arrived"},
    {"plan", "FILE", WITH_FILE, "use the plan that `plan --json` wrote; or time just the trials of `tune --json`"},
    {"tune", "on|off", WITH_FILE, "off keeps to the cost model's plan, and tries no other"},
    {"save", "DIR", RUN, "write the final state as DIR/<field>.npy"},
    {"restart", "FILE", RUN, "go on from a checkpoint"},
    {"force", NULL, RUN, "let a fresh run replace a checkpoint"},
    {"target", "GPU", SHOWING, "plan, or compile, for a GPU that is not here, such as sm_90 or gfx90a"},
    {"dot", NULL, 1 << TOOL_PLAN, "draw the plan for Graphviz"},
    {"budget", "SECONDS", TIMING, "how long to measure for"},
    {"objective", "NAME", 1 << TOOL_TUNE, "time or energy"},
    {"json", NULL, ALL, "print one JSON object and nothing else"},
    {"quiet", NULL, ALL, "print errors only"},
    {"verbose", NULL, ALL, "also print the plan's reasons and compile times"},
    {"help", NULL, ALL, "print this"},
};

static void print_help(FILE *stream, const struct command *command) {
  if (!command) {
    fprintf(stream, "usage: stpipe COMMAND [FILE] [OPTION...]\n\nFused stencil pipelines on CPUs and GPUs.\n\n");
    for (int i = 0; i < COUNT_OF(commands); i++) fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].help);
    fprintf(stream, "\n`stpipe COMMAND --help` lists a command's options, and `stpipe --version` gives the version.\n");
    return;
  }
  fprintf(stream, "usage: stpipe %s%s [OPTION...]\n\n%c%s.\n%s\n\n", command->name,
          WITH_FILE >> command->tool & 1 ? " FILE" : "", toupper(*command->help), command->help + 1, command->details);
  for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
    if (flag->commands >> command->tool & 1)
      fprintf(stream, "  --%s %-*s %s\n", flag->name, 20 - (int)strlen(flag->name), flag->value ? flag->value : "",
              flag->help);
  fprintf(stream, "\nFor example: stpipe %s %s\n", command->name, command->example);
}

int complain(const stpipe_solver *solver, stpipe_status status) {
  if (status) fprintf(stderr, "%s\n", stpipe_message(solver));
  return (int)status;
}

/* It goes through the solver, so that all ranks learn of it. */
static int misuse(stpipe_solver *solver, const char *complaint, const char *word, const char *command) {
  char message[1024];
  snprintf(message, sizeof message, "stpipe: %s '%.800s'; see `stpipe %s%s--help`", complaint, word, command,
           *command ? " " : "");
  return complain(solver, refuse_command(solver, message));
}

static int apply_flag(const char *name, const char *value, stpipe_solver *solver, struct arguments *arguments) {
  if (!strcmp(name, "set")) return complain(solver, stpipe_override(solver, value));
  if (!strcmp(name, "force")) value = "yes";
  if (!strcmp(name, "save")) arguments->save = value;
  if (value) return complain(solver, set_tool_option(solver, name, value));
  else if (!strcmp(name, "json")) arguments->style = REPORT_JSON;
  else if (!strcmp(name, "dot")) arguments->style = REPORT_DOT;
  arguments->quiet |= !strcmp(name, "quiet");
  arguments->verbose |= !strcmp(name, "verbose");
  arguments->answered |= !strcmp(name, "help");
  return 0;
}

static int parse_flags(int count, char **words, const struct command *command, stpipe_solver *solver,
                       struct arguments *arguments) {
  struct option options[COUNT_OF(flags) + 1] = {{0}};
  for (int i = 0; i < COUNT_OF(flags); i++)
    options[i] = (struct option){flags[i].name, flags[i].value != NULL, NULL, 2};
  for (int found, index = 0; (found = getopt_long(count, words, "-:", options, &index)) != -1;) {
    if (found == ':') return misuse(solver, "a value must follow", words[optind - 1], command->name);
    if (found == '?')
      return misuse(solver, "unknown option", optopt > 2 ? (char[]){'-', (char)optopt, 0} : words[optind - 1],
                    command->name);
    if (found == 1 && (arguments->file || !(WITH_FILE >> command->tool & 1)))
      return misuse(solver, "unexpected argument", optarg, command->name);
    if (found == 1) arguments->file = optarg;
    else if (!(flags[index].commands >> command->tool & 1))
      return misuse(solver, "this command has no option", flags[index].name, command->name);
    else if (apply_flag(flags[index].name, optarg, solver, arguments)) return STPIPE_BAD_INPUT;
  }
  if (optind < count && !arguments->file) arguments->file = words[optind++];
  return optind < count ? misuse(solver, "unexpected argument", words[optind], command->name) : 0;
}

static int parse_command(int count, char **words, stpipe_solver *solver, struct arguments *arguments) {
  const char *first = count > 1 ? words[1] : "";
  arguments->answered = count == 1 || !strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "--version");
  if (!strcmp(first, "--version")) printf("stpipe %s\n", stpipe_version());
  else if (arguments->answered) print_help(count == 1 ? stderr : stdout, NULL);
  if (arguments->answered) return 0;
  for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
    if (strcmp(command->name, first) != 0) continue;
    arguments->tool = command->tool;
    int status = parse_flags(count - 1, words + 1, command, solver, arguments);
    if (!status && arguments->answered) print_help(stdout, command);
    else if (!status && !arguments->file && WITH_FILE >> command->tool & 1)
      return misuse(solver, "a pipeline file must follow", first, first);
    return status;
  }
  return misuse(solver, "unknown command", first, "");
}

int parse_arguments(int count, char **words, stpipe_solver *solver, struct arguments *arguments) {
  int status = parse_command(count, words, solver, arguments);
  if (!status)
    status = complain(solver, agree_on_command(solver, arguments->tool, arguments->style, arguments->answered));
  return !status && count == 1 ? STPIPE_BAD_INPUT : status;
}
