/**
 * Starts containers' processes through the spawner or on a spare JVM, stops them, and adopts them
 * after a restart. Begin with {@link io.weft.nm.launch.Launcher}, and then {@link
 * io.weft.nm.launch.ContainerProcess}.
 */
@NullMarked
package io.weft.nm.launch;

import org.jspecify.annotations.NullMarked;
