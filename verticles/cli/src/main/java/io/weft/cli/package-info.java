/** The {@code weft} command: one class for each subcommand. */
@NullMarked
package io.weft.cli;

import org.jspecify.annotations.NullMarked;
