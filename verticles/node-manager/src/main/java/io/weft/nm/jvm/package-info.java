/**
 * What a node knows about the JVM in a container: its command line and memory sizes, why it ended,
 * and how to dump its threads. Begin with {@link io.weft.nm.jvm.JvmCommand}.
 */
@NullMarked
package io.weft.nm.jvm;

import org.jspecify.annotations.NullMarked;
