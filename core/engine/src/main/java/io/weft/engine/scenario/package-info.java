/** What a queue file would do with some apps, worked out by the real engine without a cluster. */
@NullMarked
package io.weft.engine.scenario;

import org.jspecify.annotations.NullMarked;
