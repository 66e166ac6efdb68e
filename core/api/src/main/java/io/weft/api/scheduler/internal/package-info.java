/** What the fair and the capacity plugin have in common. It is no part of the public API. */
@NullMarked
package io.weft.api.scheduler.internal;

import org.jspecify.annotations.NullMarked;
