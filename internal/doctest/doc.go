// Package doctest is the test of README.md and docs/. What it does with a fenced
// block depends on the block's language:
//
//   - sh is run by bash -e, with the built skitter on PATH. A page's blocks share one
//     folder, which starts with the demo's shop.yaml, and run in order. The demo shop
//     answers at http://127.0.0.1:8642, and no other host may be named.
//   - yaml is loaded as a rule file if it has pages, or checked as settings if its
//     keys are in capitals.
//   - Any block is saved in the page's folder if the line before it is
//     <!-- file: NAME -->, and a YAML block also if its first line is "# NAME.yaml".
//   - text, json, csv, xml and html are output or data, and are left alone.
//   - All else, such as go, sql or a fragment of YAML, must be an excerpt from a test
//     or from examples/, indentation aside. A line of "// ..." or "# ..." skips ahead.
//
// A block that cannot be run here, because it needs a server or never ends, follows
// the line <!-- tested by NAME -->, which names the test function or script that
// covers it. Its skitter commands, flags and settings must still exist.
package doctest
