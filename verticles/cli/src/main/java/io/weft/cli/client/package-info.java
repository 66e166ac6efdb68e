/**
 * Finds a cluster, submits apps to it, and follows their progress and logs. Begin with {@link
 * io.weft.cli.client.Connection}. These calls block, so they belong on the command's own thread.
 */
@NullMarked
package io.weft.cli.client;

import org.jspecify.annotations.NullMarked;
