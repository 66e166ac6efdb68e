@NullMarked
package io.weft.protocol.transport;

import org.jspecify.annotations.NullMarked;
