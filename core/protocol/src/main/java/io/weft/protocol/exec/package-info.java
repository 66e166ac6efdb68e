/**
 * The messages of a session inside a container. Each hop is an {@link
 * io.weft.protocol.exec.ExecSocket}, which carries {@link io.weft.protocol.exec.ExecFrame}s. The
 * first frame holds an {@link io.weft.protocol.exec.ExecRequest}.
 */
@NullMarked
package io.weft.protocol.exec;

import org.jspecify.annotations.NullMarked;
