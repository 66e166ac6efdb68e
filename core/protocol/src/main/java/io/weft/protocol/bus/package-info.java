/** What the containers on an app bus tell one another through the ResourceManager. */
@NullMarked
package io.weft.protocol.bus;

import org.jspecify.annotations.NullMarked;
