/**
 * A NodeManager's session with the ResourceManager, and the handling of its orders. The code has no
 * socket or clock of its own, so the simulator runs it too. Begin with {@link
 * io.weft.agent.NodeAgent}.
 */
@NullMarked
package io.weft.agent;

import org.jspecify.annotations.NullMarked;
