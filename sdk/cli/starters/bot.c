/* A Trash Pandas bot. It gives each legal action a value, and plays the best.
 * It reads each request as one line of JSON, and writes its reply as one line. Debug on stderr. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_REQUEST_BYTES (1024 * 1024)

static double max_bust_chance = 0.4;

/* Just enough JSON. A value is a pointer to its first character, or NULL if there is none. */
typedef const char *Json;

static Json skip_spaces(Json at) { return at + strspn(at, " \t\r\n"); }

/* Where a value ends. */
static Json end_of(Json at) {
    int depth = 0;
    if (!strchr("\"[{", *at)) return at + strcspn(at, ",]} ");
    do {
        if (*at == '"')
            for (at++; *at && *at != '"'; at++) at += *at == '\\' && at[1];
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    } while (*at && *++at && depth > 0);
    return at;
}

/* The first item of an array, and the item after another. In an object, keys and values alternate. */
static Json first(Json list) {
    if (!list || (*list != '[' && *list != '{')) return NULL;
    list = skip_spaces(list + 1);
    return strchr("]}", *list) ? NULL : list;
}

static Json next(Json item) {
    item = skip_spaces(end_of(item));
    return *item == ',' || *item == ':' ? skip_spaces(item + 1) : NULL;
}

static int length(Json array) {
    int count = 0;
    for (Json item = first(array); item; item = next(item)) count++;
    return count;
}

/* Whether a value is this string. */
static int is(Json value, const char *text) {
    size_t size = strlen(text);
    return value && *value == '"' && !strncmp(value + 1, text, size) && value[size + 1] == '"';
}

static Json get(Json object, const char *name) {
    for (Json key = first(object); key && next(key); key = next(next(key)))
        if (is(key, name)) return next(key);
    return NULL;
}

/* Among equals the first is played, and the first of all never spends a card. */
static double value(Json action, Json request) {
    Json type = get(action, "type"), card = get(action, "card");
    Json token = get(action, "token"), take = get(action, "take");
    int tokens = length(get(get(request, "state"), "tokens"));
    int stashed = length(get(action, "stash"));

    if (is(type, "roll")) return tokens / 6.0 <= max_bust_chance ? 1 : -1;
    if (stashed) return stashed; /* Only stashed cards score. Which ones would win a majority? */
    if (is(token, "recycle") && (is(take, "stash_two") || is(take, "draw_two"))) return 4;
    if (is(type, "resolve")) return is(token, "draw_or_stash") ? 0.5 : 3; /* Get cards, then stash. */
    if (is(get(get(request, "decision"), "kind"), "bust") && (is(card, "blammo") || is(card, "nanners")))
        return 1;
    return is(type, "match") || is(card, "doggo") || is(card, "kitteh");
}

static Json decide(Json request) {
    Json best = first(get(request, "legal_actions"));
    for (Json action = best; action; action = next(action))
        if (value(action, request) > value(best, request)) best = action;
    return best;
}

int main(void) {
    static char line[MAX_REQUEST_BYTES + 2];
    const char *given = getenv("PANDA_PARAM_MAX_BUST_CHANCE"); /* From [params] in bot.toml. */
    if (given) max_bust_chance = atof(given);
    while (fgets(line, sizeof line, stdin)) {
        Json id = get(decide(skip_spaces(line)), "id");
        if (id) printf("{\"action\": %.*s}\n", (int)(end_of(id) - id), id);
        else puts("{}"); /* The game is over. */
        fflush(stdout); /* Without this, the reply would wait in a buffer. */
    }
    return 0;
}
