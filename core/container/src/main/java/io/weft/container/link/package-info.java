/**
 * The link between a NodeManager and a verticle's JVM; both sides use these classes. The JVM starts
 * from a {@link io.weft.container.link.Boot} file, and then the two exchange {@link
 * io.weft.container.link.ToNode} and {@link io.weft.container.link.ToContainer} messages.
 */
@NullMarked
package io.weft.container.link;

import org.jspecify.annotations.NullMarked;
