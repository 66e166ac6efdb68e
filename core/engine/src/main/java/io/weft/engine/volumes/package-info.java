/**
 * Decides when a volume is made, which container may write to it, and when it goes. Begin with
 * {@link io.weft.engine.volumes.VolumeManager}. The scheduler keeps an instance on its volumes'
 * node, and waits until their last writer has ended.
 */
@NullMarked
package io.weft.engine.volumes;

import org.jspecify.annotations.NullMarked;
