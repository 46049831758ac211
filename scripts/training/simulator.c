/* The standard game, played fast enough to train `champion`. Only training uses it.
 *
 * It mirrors engine/, and sdk/bots/judging/tracking.py and situation.py, and a test holds it to them.
 * simulator.py writes definitions.h: the cards, the tokens, the moves and the places in a situation.
 */
#include <stdint.h>
#include <string.h>

typedef struct { int type, card, token, target, take, stash[2]; } Move; /* NONE for what it lacks. */

#include "definitions.h"

#define EACH(i, count) for (int i = 0; i < (count); i++)
#define MIN(a, b) ((a) < (b) ? (a) : (b))

enum { SEATS = 4, CARDS = 8, RANKED = 5, STASHABLE = 6, TOKENS = 6, FETCHED_WEIGHT = 4 };

typedef struct { int size, of[CARDS]; } Pile;
typedef struct { int size; float seen[CARDS]; } HiddenPile;
typedef struct { HiddenPile hand, face_down; float passed_up[CARDS]; int fetched; } TrackedSeat;

typedef struct {
    uint64_t random;
    const int *script; /* If set, the outcomes of chance, in order. */
    int players, active, seat, kind, phase, bonus, bonus_earned, last_roll, is_over;
    int held[TOKENS], taken[TOKENS], doubled[TOKENS];
    int thief, source, card_at_stake, matched;
    Pile deck, discard, hand[SEATS], face_down[SEATS], face_up[SEATS];
    TrackedSeat tracked[SEATS][SEATS]; /* By who watches, and then by who is watched. */
} Game;

const int game_size = sizeof(Game);

/* Chance */

static int below(Game *g, int limit) {
    g->random = g->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return ((g->random >> 32) * limit) >> 32;
}

static int pick(Game *g, const Pile *pile) {
    if (g->script) return *g->script++;
    int card = 0;
    for (int place = below(g, pile->size); place >= pile->of[card]; card++) place -= pile->of[card];
    return card;
}

static void move_card(Pile *from, Pile *to, int card) {
    from->of[card]--, from->size--;
    to->of[card]++, to->size++;
}

/* What each seat makes of the others' cards */

#define WATCHERS(t, seat) \
    for (TrackedSeat *t = &g->tracked[0][seat]; t < &g->tracked[0][0] + g->players * SEATS; t += SEATS)

static float take(HiddenPile *pile, int card, float most) {
    float taken = MIN(most, pile->seen[card]);
    pile->seen[card] -= taken;
    return taken;
}

static void fit(HiddenPile *pile, HiddenPile *other) {
    float total = 0;
    EACH(card, CARDS) total += pile->seen[card];
    if (total > pile->size) EACH(card, CARDS) {
        float excess = take(pile, card, pile->seen[card] * (1 - pile->size / total));
        if (card < STASHABLE) other->seen[card] += excess;
    }
}

static void gain(TrackedSeat *t, int card) {
    EACH(other, CARDS) t->passed_up[other] *= t->hand.size / (t->hand.size + 1.0f);
    t->hand.size++;
    if (card != NONE) t->hand.seen[card]++;
}

static void lose(TrackedSeat *t, HiddenPile *pile, int card) {
    HiddenPile *other = pile == &t->hand ? &t->face_down : &t->hand;
    take(other, card, 1 - take(pile, card, 1));
    pile->size--;
    fit(pile, other);
}

static void stash_unseen(TrackedSeat *t, int count) {
    float weights = t->hand.size + (FETCHED_WEIGHT - 1) * (t->fetched != NONE);
    EACH(card, STASHABLE) {
        float share = MIN(1, count * (card == t->fetched ? FETCHED_WEIGHT : 1) / weights);
        t->face_down.seen[card] += take(&t->hand, card, share * t->hand.seen[card]);
    }
    t->hand.size -= count;
    t->face_down.size += count;
    t->fetched = NONE;
    fit(&t->hand, &t->face_down);
}

static void follow_steal(TrackedSeat *thief, TrackedSeat *victim, int source, int card) {
    HiddenPile *pile = source == SOURCE_HAND ? &victim->hand : &victim->face_down;
    victim->passed_up[DOGGO] = victim->passed_up[KITTEH] = 1;
    gain(thief, card);
    if (card == NONE) {
        EACH(each, CARDS) thief->hand.seen[each] += take(pile, each, pile->seen[each] / pile->size);
        pile->size--;
        return;
    }
    if (source != SOURCE_HAND) thief->fetched = card;
    if (source != SOURCE_FACE_UP) lose(victim, pile, card);
}

/* The course of a turn */

static int total(const int *tokens) {
    int sum = 0;
    EACH(token, TOKENS) sum += tokens[token];
    return sum;
}

static void ask_active(Game *g, int phase) {
    g->phase = phase;
    g->seat = g->active;
    g->kind = phase == PHASE_ROLL ? ASK_ROLL : phase == PHASE_BUST ? ASK_BUST : ASK_RESOLVE;
    g->card_at_stake = NONE;
    g->matched = 0;
}

static int ask_next_holder(Game *g, int card, int kind) {
    for (int seat = g->seat; (seat = (seat + 1) % g->players) != g->active;)
        if (g->hand[seat].of[card]) {
            g->seat = seat;
            g->kind = kind;
            return 1;
        }
    return 0;
}

static void draw(Game *g, int seat, int count) {
    for (; count && g->deck.size; count--) {
        move_card(&g->deck, &g->hand[seat], pick(g, &g->deck));
        WATCHERS(t, seat) gain(t, NONE);
    }
}

static void roll(Game *g) {
    int token = g->last_roll = g->script ? *g->script++ : below(g, TOKENS);
    if (g->held[token]) return ask_active(g, PHASE_BUST);
    g->held[token] = g->taken[token] = 1;
    if (total(g->held) < (g->bonus ? BONUS_TURN_TOKENS : TOKENS)) return ask_active(g, PHASE_ROLL);
    g->bonus_earned = !g->bonus;
    ask_active(g, PHASE_RESOLVE);
}

static void start_turn(Game *g, int seat, int bonus) {
    g->active = seat;
    g->bonus = bonus;
    g->bonus_earned = 0;
    EACH(token, TOKENS) g->held[token] = g->taken[token] = g->doubled[token] = 0;
    WATCHERS(t, seat) t->fetched = NONE;
    roll(g);
}

static void end_turn(Game *g) {
    if (!g->deck.size) g->is_over = 1;
    else if (g->bonus_earned) start_turn(g, g->active, 1);
    else start_turn(g, (g->active + 1) % g->players, 0);
}

static void offer_yum_yum(Game *g) {
    g->phase = PHASE_STOPPED;
    if (!ask_next_holder(g, YUM_YUM, ASK_YUM_YUM)) ask_active(g, PHASE_RESOLVE);
}

/* Steals, masks, cards and tokens */

static void complete_steal(Game *g, int victim) {
    Pile *piles = g->source == SOURCE_HAND ? g->hand : g->source == SOURCE_FACE_UP ? g->face_up : g->face_down;
    int card = g->source == SOURCE_FACE_UP ? g->card_at_stake : pick(g, &piles[victim]);
    move_card(&piles[victim], &g->hand[g->thief], card);
    EACH(seat, g->players) {
        int sees = seat == g->thief || seat == victim || g->source == SOURCE_FACE_UP;
        follow_steal(&g->tracked[seat][g->thief], &g->tracked[seat][victim], g->source, sees ? card : NONE);
    }
    ask_active(g, g->phase);
}

static void attempt_steal(Game *g, int victim, int source, int card) {
    g->thief = g->seat;
    g->source = source;
    g->card_at_stake = card;
    if (!g->hand[victim].of[DOGGO] && !g->hand[victim].of[KITTEH]) return complete_steal(g, victim);
    g->seat = victim;
    g->kind = ASK_BLOCK;
}

static void offer_match(Game *g) {
    if (ask_next_holder(g, g->card_at_stake, ASK_MASK)) return;
    draw(g, g->active, g->matched);
    ask_active(g, PHASE_RESOLVE);
}

static void bandit_mask(Game *g) {
    if (!g->deck.size) return;
    int card = pick(g, &g->deck);
    move_card(&g->deck, &g->hand[g->active], card);
    WATCHERS(t, g->active) gain(t, card);
    EACH(seat, g->players) if (seat != g->active) WATCHERS(t, seat) t->passed_up[card] = 1;
    if (card >= STASHABLE) return;
    g->card_at_stake = card;
    offer_match(g);
}

static int target_of(const Game *g, const Move *move) { return (g->seat + move->target) % g->players; }

static void play_card(Game *g, const Move *move) {
    move_card(&g->hand[g->seat], &g->discard, move->card);
    WATCHERS(t, g->seat) lose(t, &t->hand, move->card);
    switch (move->card) {
    case SHINY:
        return attempt_steal(g, target_of(g, move), move->take == NONE ? SOURCE_FACE_DOWN : SOURCE_FACE_UP, move->take);
    case FEESH:
        move_card(&g->discard, &g->hand[g->seat], move->take);
        WATCHERS(t, g->seat) gain(t, t->fetched = move->take);
        return;
    case MMM_PIE:
        g->held[move->token]++, g->doubled[move->token]++;
        return;
    case NANNERS:
        return offer_yum_yum(g);
    case BLAMMO:
        if (g->phase == PHASE_ROLL) g->held[g->last_roll] = g->taken[g->last_roll] = 0;
        return roll(g);
    case YUM_YUM:
        return roll(g);
    case DOGGO:
        draw(g, g->seat, 2);
        return ask_active(g, g->phase);
    case KITTEH:
        if (g->hand[g->thief].size) return attempt_steal(g, g->thief, SOURCE_HAND, NONE);
        return ask_active(g, g->phase);
    }
}

static void resolve_token(Game *g, const Move *move) {
    int stashed = (move->stash[0] != NONE) + (move->stash[1] != NONE);
    g->held[move->token]--;
    if (stashed) {
        EACH(i, stashed) move_card(&g->hand[g->seat], &g->face_down[g->seat], move->stash[i]);
        WATCHERS(t, g->seat) stash_unseen(t, stashed);
        return;
    }
    switch (move->token) {
    case DRAW_TWO: return draw(g, g->seat, 2);
    case DRAW_OR_STASH: return draw(g, g->seat, 1);
    case STEAL: return attempt_steal(g, target_of(g, move), SOURCE_HAND, NONE);
    case BANDIT_MASK: return bandit_mask(g);
    case RECYCLE: g->held[move->take]++, g->taken[move->take]++;
    }
}

static void apply(Game *g, const Move *move) {
    switch (move->type) {
    case DO_ROLL: return roll(g);
    case DO_PLAY: return play_card(g, move);
    case DO_RESOLVE: return resolve_token(g, move);
    case DO_END_TURN: return end_turn(g);
    case DO_SKIP:
        g->held[move->token]--;
        return;
    case DO_STOP:
        EACH(seat, g->players) if (seat != g->active)
            WATCHERS(t, seat) t->passed_up[YUM_YUM] = (1 + t->passed_up[YUM_YUM]) / 2;
        return offer_yum_yum(g);
    case DO_BUST:
        WATCHERS(t, g->seat) t->passed_up[NANNERS] = t->passed_up[BLAMMO] = 1;
        draw(g, g->seat, 1);
        return end_turn(g);
    case DO_MATCH:
        move_card(&g->hand[g->seat], &g->face_up[g->seat], g->card_at_stake);
        WATCHERS(t, g->seat) lose(t, &t->hand, g->card_at_stake);
        g->matched++;
        return offer_match(g);
    case DO_PASS:
        if (g->kind == ASK_BLOCK) return complete_steal(g, g->seat);
        return g->kind == ASK_MASK ? offer_match(g) : offer_yum_yum(g);
    }
}

/* Legal moves */

static int may_play(const Game *g, const Move *move) {
    int is_own_turn = g->kind == ASK_ROLL || g->kind == ASK_BUST || g->kind == ASK_RESOLVE;
    switch (move->card) {
    case SHINY:
        if (!is_own_turn) return 0;
        if (move->take == NONE) return g->face_down[target_of(g, move)].size;
        return g->face_up[target_of(g, move)].of[move->take];
    case FEESH: return is_own_turn && g->discard.of[move->take];
    case MMM_PIE: return g->kind == ASK_RESOLVE && g->held[move->token] && !g->doubled[move->token];
    case NANNERS: return g->kind == ASK_BUST;
    case BLAMMO: return g->kind == ASK_BUST || g->kind == ASK_ROLL;
    case YUM_YUM: return g->kind == ASK_YUM_YUM;
    default: return g->kind == ASK_BLOCK;
    }
}

static int may_resolve(const Game *g, const Move *move) {
    const int *hand = g->hand[g->seat].of, first = move->stash[0], second = move->stash[1];
    if (first != NONE) return hand[first] && (second == NONE || hand[second] > (first == second));
    if (move->token == STEAL) return g->hand[target_of(g, move)].size;
    return move->token != RECYCLE || !g->taken[move->take];
}

static int is_legal(const Game *g, const Move *move) {
    if (move->target == 0 || move->target >= g->players) return 0;
    switch (move->type) {
    case DO_PLAY: return g->hand[g->seat].of[move->card] && may_play(g, move);
    case DO_RESOLVE: return g->kind == ASK_RESOLVE && g->held[move->token] && may_resolve(g, move);
    case DO_SKIP: return g->kind == ASK_RESOLVE && g->held[move->token];
    case DO_END_TURN: return g->kind == ASK_RESOLVE && !total(g->held);
    case DO_BUST: return g->kind == ASK_BUST;
    case DO_MATCH: return g->kind == ASK_MASK;
    case DO_PASS: return g->kind == ASK_MASK || g->kind == ASK_BLOCK || g->kind == ASK_YUM_YUM;
    default: return g->kind == ASK_ROLL;
    }
}

static int legal_moves(const Game *g, int64_t *moves) {
    int count = 0;
    EACH(number, MOVE_COUNT) if (is_legal(g, &MOVES[number])) moves[count++] = number;
    return count;
}

static void play_on(Game *g) {
    int64_t moves[MOVE_COUNT];
    while (!g->is_over && legal_moves(g, moves) == 1) apply(g, &MOVES[moves[0]]);
}

/* Situations and scores */

static void write_situation(const Game *g, float *row) {
    int me = g->seat;
    EACH(card, CARDS) {
        row[AT_HAND + card] = g->hand[me].of[card];
        row[AT_STASH + card] = g->face_down[me].of[card] + g->face_up[me].of[card];
        row[AT_DISCARD + card] = g->discard.of[card];
        row[AT_UNSEEN + card] = DECK_COUNTS[card] - row[AT_HAND + card] - row[AT_STASH + card] - g->discard.of[card];
    }
    EACH(token, TOKENS) {
        row[AT_HELD + token] = g->held[token];
        row[AT_TAKEN + token] = g->taken[token];
        row[AT_DOUBLED + token] = g->doubled[token];
    }
    row[AT_OWN_FACE_DOWN] = g->face_down[me].size;
    row[AT_DECK] = g->deck.size;
    row[AT_LAST_TOKEN + g->last_roll] = g->phase == PHASE_ROLL;
    row[AT_PHASE + g->phase] = 1;
    row[AT_BONUS] = g->bonus;
    row[AT_BONUS_EARNED] = g->bonus_earned;
    row[AT_MATCHED] = g->matched;
    if (g->card_at_stake != NONE) row[AT_CARD_AT_STAKE + g->card_at_stake] = 1;
    if (g->kind == ASK_BLOCK) row[AT_THREAT + g->source] = 1;
    EACH(i, g->players - 1) {
        int seat = (me + 1 + i) % g->players;
        const TrackedSeat *t = &g->tracked[me][seat];
        float *rival = row + AT_OWN_WIDTH + i * AT_RIVAL_WIDTH;
        rival[AT_ACTIVE] = seat == g->active;
        rival[AT_INVOLVED] = g->kind == ASK_BLOCK && seat == g->thief;
        rival[AT_HAND_SIZE] = g->hand[seat].size;
        rival[AT_FACE_DOWN_SIZE] = g->face_down[seat].size;
        EACH(card, CARDS) {
            row[AT_UNSEEN + card] -= rival[AT_FACE_UP + card] = g->face_up[seat].of[card];
            row[AT_UNSEEN + card] -= rival[AT_SEEN_IN_HAND + card] = t->hand.seen[card];
            row[AT_UNSEEN + card] -= rival[AT_SEEN_FACE_DOWN + card] = t->face_down.seen[card];
            rival[AT_PASSED_UP + card] = t->passed_up[card];
        }
    }
    EACH(card, CARDS) if (row[AT_UNSEEN + card] < 0) row[AT_UNSEEN + card] = 0;
}

static int stashed(const Game *g, int seat, int card) {
    return g->face_down[seat].of[card] + g->face_up[seat].of[card];
}

static int score(const Game *g, int seat) {
    int points = stashed(g, seat, BLAMMO);
    EACH(card, RANKED) {
        int own = stashed(g, seat, card), higher_counts = 0, is_tied = 0;
        EACH(other, g->players) {
            int theirs = stashed(g, other, card);
            if (theirs > own) higher_counts |= 1 << theirs;
            is_tied |= other != seat && theirs == own;
        }
        int place = __builtin_popcount(higher_counts);
        if (own && place < 3 && PRIZES[card][place]) points += PRIZES[card][place] - is_tied;
    }
    return points;
}

/* What simulator.py calls */

void deal(Game *g, int players, uint64_t seed, const int *script) {
    *g = (Game){.random = seed, .script = script, .players = players};
    EACH(card, CARDS) g->deck.size += g->deck.of[card] = DECK_COUNTS[card];
    EACH(seat, players) {
        WATCHERS(t, seat) t->fetched = NONE;
        draw(g, seat, HAND_SIZES[seat]);
    }
    start_turn(g, 0, 0);
    play_on(g);
}

/* Write who is asked in each game, what it knows, and its legal moves, one game's after another's. */
void observe(const Game *games, int count, int64_t *seats, float *situations, int64_t *choices, int64_t *moves) {
    int width = AT_OWN_WIDTH + (games->players - 1) * AT_RIVAL_WIDTH;
    memset(situations, 0, count * width * sizeof(float));
    EACH(i, count) {
        seats[i] = games[i].seat;
        write_situation(&games[i], situations + i * width);
        moves += choices[i] = legal_moves(&games[i], moves);
    }
}

/* Make a move in each game. One that ends gives its scores and is dealt again. The others' scores are NONE. */
void step(Game *games, int count, const int64_t *moves, int64_t *scores) {
    for (Game *g = games; g < games + count; g++) {
        apply(g, &MOVES[*moves++]);
        play_on(g);
        EACH(seat, g->players) *scores++ = g->is_over ? score(g, seat) : NONE;
        if (g->is_over) deal(g, g->players, g->random, 0);
    }
}
