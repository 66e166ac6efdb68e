/**
 * What the user sees: results, notices, progress, tables and the log. Commands write through {@link
 * io.weft.cli.terminal.Terminal}, and {@link io.weft.cli.terminal.Listings} formats most reports.
 */
@NullMarked
package io.weft.cli.terminal;

import org.jspecify.annotations.NullMarked;
