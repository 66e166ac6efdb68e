@NullMarked
package io.weft.rm.hazelcast;

import org.jspecify.annotations.NullMarked;
