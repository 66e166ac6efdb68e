/** Streams the standard input of {@code weft run} to its task. */
@NullMarked
package io.weft.cli.stdin;

import org.jspecify.annotations.NullMarked;
