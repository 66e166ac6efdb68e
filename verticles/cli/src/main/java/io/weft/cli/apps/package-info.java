/**
 * The commands that show or change an app of any kind once it is submitted. Most make one call to
 * the API and print the answer, as {@link io.weft.cli.apps.StatusCommand} does.
 */
@NullMarked
package io.weft.cli.apps;

import org.jspecify.annotations.NullMarked;
