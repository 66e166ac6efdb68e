/**
 * The commands that set up, run and check the daemons on this host. They parse the options, and
 * leave the work to {@code io.weft.server}. Begin with {@link io.weft.cli.daemons.StartCommand}.
 */
@NullMarked
package io.weft.cli.daemons;

import org.jspecify.annotations.NullMarked;
