/** What a NodeManager and a verticle's JVM tell each other. Both sides use these classes. */
@NullMarked
package io.weft.container.link;

import org.jspecify.annotations.NullMarked;
