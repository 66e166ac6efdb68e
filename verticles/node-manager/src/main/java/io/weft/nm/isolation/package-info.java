/**
 * Holds a container's processes together and limits them: cgroups v1 or v2, or else polling. All
 * calls block.
 */
@NullMarked
package io.weft.nm.isolation;

import org.jspecify.annotations.NullMarked;
