/**
 * Completion in the shell. {@link io.weft.cli.completion.CompletionScript} writes the script, and
 * {@link io.weft.cli.completion.Candidates} says what an argument may be.
 */
@NullMarked
package io.weft.cli.completion;

import org.jspecify.annotations.NullMarked;
