/** Finds a cluster and talks to it. These calls block, and belong on the command's own thread. */
@NullMarked
package io.weft.cli.client;

import org.jspecify.annotations.NullMarked;
