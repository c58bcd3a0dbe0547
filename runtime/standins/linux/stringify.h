/* Stand-in: the text of the arguments, once they are expanded. */
#define FP_TEXT_OF(...) #__VA_ARGS__
#define __stringify(...) FP_TEXT_OF(__VA_ARGS__)
