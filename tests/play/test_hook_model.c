// Random buttons and aims, against a model of the two tables of phases in docs/play.md. The player
// is kinematic and still, so only input, the aim and time change the phase.
#include "play/arena.h"

#define RUNS 24
#define STEPS 400

typedef struct model {
    kb_hook_phase phase; // KB_HOOK_GRAPPLING stands for all the phases that have a rope
    bool held, hits;
    bool asking;       // the last press of HOOK was not one that let go of a rope
    bool shot_waits;   // such a press was released
    uint32_t duration; // of the cooldown, or of aiming, in steps
    uint32_t left;     // of that time
} model;

static void take_instant(model *self, kb_button button, bool pressed) {
    if (button != KB_BUTTON_HOOK)
        return;
    self->held = pressed;
    if (pressed && (self->phase == KB_HOOK_IDLE || self->phase == KB_HOOK_RELEASED)) {
        self->phase = KB_HOOK_AIMING;
        self->left = self->duration;
    } else if (!pressed && self->phase == KB_HOOK_AIMING) {
        self->phase = KB_HOOK_IDLE;
    } else if (!pressed && self->phase == KB_HOOK_GRAPPLING) {
        self->phase = KB_HOOK_RELEASED;
    }
}

static void step_instant(model *self) {
    if (self->phase == KB_HOOK_AIMING && self->hits)
        self->phase = KB_HOOK_GRAPPLING;
    else if (self->phase == KB_HOOK_RELEASED || (self->phase == KB_HOOK_AIMING && self->left <= 1))
        self->phase = KB_HOOK_IDLE;
}

static void take_aimed(model *self, kb_button button, bool pressed) {
    bool hook = button == KB_BUTTON_HOOK;
    if (hook)
        self->held = pressed;
    switch (self->phase) {
    case KB_HOOK_IDLE:
        if (hook && pressed) {
            self->phase = KB_HOOK_AIMING;
            self->shot_waits = false;
        }
        break;
    case KB_HOOK_AIMING:
        self->shot_waits |= hook && !pressed;
        if (button == KB_BUTTON_CANCEL && pressed)
            self->phase = KB_HOOK_IDLE;
        break;
    case KB_HOOK_RELEASED:
        self->asking |= hook && pressed;
        self->shot_waits |= hook && !pressed && self->asking;
        if (button == KB_BUTTON_CANCEL && pressed)
            self->asking = self->shot_waits = false;
        break;
    default:
        if (pressed && (hook || button == KB_BUTTON_DETACH)) {
            self->phase = KB_HOOK_RELEASED;
            self->asking = self->shot_waits = false;
            self->left = self->duration;
        }
    }
}

static void step_aimed(model *self) {
    bool released = self->phase == KB_HOOK_RELEASED;
    if (self->left > 0 || !(released || self->phase == KB_HOOK_AIMING))
        return;
    if (self->shot_waits || (released && self->held)) {
        self->phase = self->hits ? KB_HOOK_GRAPPLING : KB_HOOK_IDLE;
        self->left = self->duration;
    } else if (released) {
        self->phase = KB_HOOK_IDLE;
    }
}

static kb_body_id add_player(kb_hook_def def, uint32_t duration) {
    reset_arena();
    open_arena();
    def.body = add_box(KB_BODY_KINEMATIC, kb_v3(0, 0, 0), kb_v3(0.5F, 0.5F, 0.5F));
    def.cooldown = def.aim_timeout = (float)duration * world_def.dt;
    add_box(KB_BODY_STATIC, kb_v3(0, 5, 0), kb_v3(1, 1, 1));
    assert_ok(kb_play_add_hooks(play, &def, 1));
    return def.body;
}

// A change of aim, or a press or a release. A button may be pressed while it is down.
static void act(model *self, kb_body_id player, bool aimed, kb_random *random) {
    static const kb_button buttons[] = {KB_BUTTON_HOOK,   KB_BUTTON_HOOK,   KB_BUTTON_HOOK,
                                        KB_BUTTON_HOOK,   KB_BUTTON_DETACH, KB_BUTTON_CANCEL,
                                        KB_BUTTON_RETRACT};
    static const kb_vec3 aims[] = {{0, 1, 0}, {0, 3, 0}, {1, 0, 0}, {0, 0, 0}};
    if (kb_random_below(random, 6) == 0) {
        kb_vec3 direction = aims[kb_random_below(random, COUNT_OF(aims))];
        self->hits = direction.y > 0;
        aim(player, direction);
        return;
    }
    kb_button button = buttons[kb_random_below(random, COUNT_OF(buttons))];
    bool pressed = kb_random_below(random, 2);
    (pressed ? press : release)(player, button);
    (aimed ? take_aimed : take_instant)(self, button, pressed);
}

static void follow_the_model(kb_hook_def def) {
    bool aimed = def.style == KB_HOOK_AIMED;
    uint32_t steps_attached = 0;
    for (uint32_t run = 0; run < RUNS; run++) {
        kb_random random = {run};
        model self = {.duration = run % 6};
        kb_body_id player = add_player(def, self.duration);
        for (uint32_t i = 0; i < STEPS; i++) {
            while (kb_random_below(&random, 8) < 2 + run / 6)
                act(&self, player, aimed, &random);
            step(1);
            (aimed ? step_aimed : step_instant)(&self);
            self.left -= self.left > 0;

            kb_hook_state hook;
            kb_world_info info;
            assert_ok(kb_play_get_hooks(play, &player, 1, &hook));
            assert_ok(kb_world_get_info(world, &info));
            kb_hook_phase phase = hook.attached ? KB_HOOK_GRAPPLING : hook.phase;
            if (phase != self.phase)
                fail_msg("run %u, step %u: %s, not %s", run, i, kb_hook_phase_name(phase),
                         kb_hook_phase_name(self.phase));
            assert_int_equal(info.ropes, hook.attached);
            assert_true(aimed || self.held || !hook.attached);
            assert_float_equal(hook.cooldown, aimed ? (float)self.left * world_def.dt : 0, 1e-6);
            steps_attached += hook.attached;
        }
    }
    assert_in_range(steps_attached, RUNS * STEPS / 10, RUNS * STEPS * 9 / 10);
}

static void the_instant_hook_follows_its_table(void) {
    follow_the_model(kb_instant_hook_def());
}

static void the_aimed_hook_follows_its_table(void) {
    follow_the_model(kb_aimed_hook_def());
}

int main(void) {
    const rule_test tests[] = {
        RULE(the_instant_hook_follows_its_table),
        RULE(the_aimed_hook_follows_its_table),
    };
    return run_rule_tests(tests, COUNT_OF(tests));
}
