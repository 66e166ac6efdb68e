/**
 * Holds a container's processes together and limits them, with cgroups v1 or v2, or else by
 * polling. All calls block. Begin with {@link io.weft.nm.isolation.Isolation}, and then {@link
 * io.weft.nm.isolation.ResourceGroup}.
 */
@NullMarked
package io.weft.nm.isolation;

import org.jspecify.annotations.NullMarked;
