/**
 * The commands about the cluster as a whole: its ResourceManagers, nodes, queues and users, and
 * access to its web UI and YARN gateway. Begin with {@link io.weft.cli.admin.ClusterCommand}.
 */
@NullMarked
package io.weft.cli.admin;

import org.jspecify.annotations.NullMarked;
