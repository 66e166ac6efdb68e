/** What the user sees: results, notices, progress, tables and logs. */
@NullMarked
package io.weft.cli.terminal;

import org.jspecify.annotations.NullMarked;
