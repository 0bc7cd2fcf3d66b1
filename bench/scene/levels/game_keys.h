// The numbers of the demolition game and of its bot, which level files and scenes both set.
#pragma once

#include "scene/json/keys.h"

// They go into a kb_game_rules and a kb_bot.
extern const kb_key kb_game_keys[], kb_bot_keys[];
