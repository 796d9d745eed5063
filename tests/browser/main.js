// The tests are one program, so that they share a browser and the pages.

import "./content.js";
import "./layout.js";
import "./timeline.js";
