// One HTML file that opens offline: our markup and scripts, and the user's data as JSON.
//
// Users' text enters a page only through its title and its data, and both are escaped. A script
// gets the data with `JSON.parse(document.getElementById("data").textContent)`, and must show its
// strings with `textContent`.
#pragma once

#include "common/error.h"

#include <jansson.h>

// Each is empty in a program that was built without it.
extern const char kb_three_js[]; // defines THREE, with THREE.OrbitControls
extern const char kb_chart_js[]; // defines Chart

// `style`, `body` and `script` are written as they are; kinebench_embed makes them from files.
typedef struct kb_page {
    const char *title;   // any text
    const char *style;   // CSS
    const char *body;    // the markup inside <body>
    const char *library; // kb_three_js or kb_chart_js
    const char *script;  // runs last, when the body, the data and the library are there
    const json_t *data;  // an object or an array
} kb_page;

// Fails if a page is asked for that this program was built without. Call it before the work that
// the page would show.
bool kb_check_pages(bool report, bool replay, kb_error *error);

// Writes the whole page or nothing; "-" is stdout.
bool kb_write_page(const kb_page *page, const char *path, kb_error *error);
