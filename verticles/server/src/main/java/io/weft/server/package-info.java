/**
 * Assembles, starts and stops the daemons, for the {@code weft} command and the JUnit extension.
 * Begin with {@link io.weft.server.ManagerDaemon} and {@link io.weft.server.NodeDaemon}, which
 * {@link io.weft.server.LocalCluster} combines on loopback. Whatever else a command needs of the
 * daemons' classes is here too, such as {@link io.weft.server.ClusterRecovery}.
 */
@NullMarked
package io.weft.server;

import org.jspecify.annotations.NullMarked;
