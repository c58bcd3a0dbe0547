/* Stand-in: the sizes of fields. */
#define sizeof_field(type, field) sizeof(((type *)0)->field)
#define offsetofend(type, field) (offsetof(type, field) + sizeof_field(type, field))
