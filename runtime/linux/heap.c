/*
 * The slab and per-CPU allocators. They never fail, and never reuse memory: a use after kfree() is
 * not found. Each CPU has a heap of its own, so addresses do not depend on who comes first.
 */
#define HEAP_SIZE (512 << 10)

static FP_PER_CPU char heap[HEAP_SIZE] __aligned(PAGE_SIZE);
static FP_PER_CPU FP_UNINITIALISED char raw_heap[HEAP_SIZE] __aligned(PAGE_SIZE);
static FP_PER_CPU char per_cpu_heap[HEAP_SIZE] __aligned(PAGE_SIZE);
static FP_GHOST FP_PER_CPU unsigned long heap_used, per_cpu_heap_used;

static unsigned long take_room(unsigned long *used, size_t size, size_t limit)
{
	/* Slab aligns an object whose size is a power of two to that size. */
	unsigned long start = ALIGN(*used, is_power_of_2(size) ? size : 64);

	*used = start + size;
	if (*used > limit)
		fp_refuse("the kernel allocates over the limit of 512 KiB on one CPU");
	return start;
}

FP_REPLACES(__kmalloc) FP_REPLACES(__kmalloc_node) static void *allocate(size_t size, gfp_t gfp)
{
	char *object;

	fp_builtin_pin(true);
	object = gfp & __GFP_ZERO ? HERE(heap) : HERE(raw_heap);
	object += take_room(&HERE(heap_used), size, HEAP_SIZE);
	fp_builtin_pin(false);
	return object;
}

/* What comes between the size and the flags depends on the version and the configuration. */
#ifdef DECL_KMALLOC_PARAMS
#define PLAIN_SIZE DECL_TOKEN_PARAMS(size, token)
#define BUCKET_SIZE DECL_KMALLOC_PARAMS(size, buckets, token)
#elif defined(DECL_BUCKET_PARAMS)
#define PLAIN_SIZE size_t size
#define BUCKET_SIZE DECL_BUCKET_PARAMS(size, buckets)
#else
#define PLAIN_SIZE size_t size
#define BUCKET_SIZE size_t size
#endif

FP_REPLACES(__kmalloc_noprof) static void *allocate_plainly(PLAIN_SIZE, gfp_t gfp)
{
	return allocate(size, gfp);
}

FP_REPLACES(__kmalloc_node_noprof) static void *allocate_in_bucket(BUCKET_SIZE, gfp_t gfp)
{
	return allocate(size, gfp);
}

FP_REPLACES(__kvmalloc_node_noprof)
#ifdef kvmalloc_node_align
static void *allocate_anywhere(BUCKET_SIZE, unsigned long alignment, gfp_t gfp)
#else
static void *allocate_anywhere(BUCKET_SIZE, gfp_t gfp)
#endif
{
	return allocate(size, gfp);
}

FP_REPLACES(__alloc_percpu)
FP_REPLACES(__alloc_percpu_gfp)
FP_REPLACES(pcpu_alloc_noprof)
static void *allocate_per_cpu(size_t size)
{
	const unsigned long share = HEAP_SIZE / FP_CPUS & PAGE_MASK;
	unsigned long start;

	fp_builtin_pin(true);
	start = fp_builtin_cpu() * share + take_room(&HERE(per_cpu_heap_used), size, share);
	fp_builtin_pin(false);
	return per_cpu_heap + start;
}

struct cache {
	size_t size;
	void (*construct)(void *);
};

static struct cache *new_cache(size_t size, void (*construct)(void *))
{
	struct cache *cache = allocate(sizeof(*cache), GFP_KERNEL);

	*cache = (struct cache){size, construct};
	return cache;
}

#if FP_BEFORE(6, 12)
FP_REPLACES(kmem_cache_create)
static void *create_cache(char *name, unsigned int size, int align, int flags, void *construct)
{
	return new_cache(size, construct);
}

FP_REPLACES(kmem_cache_create_usercopy)
static void *create_plain_cache(char *name, unsigned int size)
{
	return new_cache(size, NULL);
}
#else
FP_REPLACES(__kmem_cache_create_args)
static void *create_cache(char *name, unsigned int size, struct kmem_cache_args *arguments)
{
	return new_cache(size, arguments ? arguments->ctor : NULL);
}
#endif

FP_REPLACES(kmem_cache_alloc)
FP_REPLACES(kmem_cache_alloc_noprof)
FP_REPLACES(kmem_cache_alloc_node_noprof)
static void *allocate_from(struct cache *cache, gfp_t gfp)
{
	void *object = allocate(cache->size, gfp);

	if (cache->construct)
		cache->construct(object);
	return object;
}

FP_REPLACES(kmem_cache_alloc_bulk)
FP_REPLACES(kmem_cache_alloc_bulk_noprof)
static int allocate_many(struct cache *cache, gfp_t gfp, size_t count, void **objects)
{
	for (size_t i = 0; i < count; i++)
		objects[i] = allocate_from(cache, gfp);
	return __builtin_types_compatible_p(typeof(kmem_cache_alloc_bulk(NULL, 0, 0, NULL)), bool)
		       ?: count;
}

/* A sheaf is a promise of so many objects. */
FP_REPLACES(kmem_cache_prefill_sheaf)
static unsigned int *new_sheaf(struct cache *cache, gfp_t gfp, unsigned int count)
{
	unsigned int *sheaf = allocate(sizeof(*sheaf), gfp);

	*sheaf = count;
	return sheaf;
}

FP_REPLACES(kmem_cache_refill_sheaf)
static int refill_sheaf(struct cache *cache, gfp_t gfp, unsigned int **sheaf, unsigned int count)
{
	**sheaf = max(**sheaf, count);
	return 0;
}

FP_REPLACES(kmem_cache_sheaf_size) static unsigned int left_in_sheaf(unsigned int *sheaf)
{
	return *sheaf;
}

FP_REPLACES(kmem_cache_alloc_from_sheaf_noprof)
static void *allocate_from_sheaf(struct cache *cache, gfp_t gfp, unsigned int *sheaf)
{
	--*sheaf;
	return allocate_from(cache, gfp);
}

FP_REPLACES(kfree)
FP_REPLACES(kvfree)
FP_REPLACES(free_percpu)
FP_REPLACES(kmem_cache_free)
FP_REPLACES(kmem_cache_free_bulk)
FP_REPLACES(kmem_cache_return_sheaf)
/* These do nothing but free such objects, after a grace period. */
FP_REPLACES(kvfree_call_rcu)
FP_REPLACES(ma_free_rcu)
FP_REPLACES(mte_destroy_walk)
FP_REPLACES(vm_area_free)
static void leave_allocated(void)
{
}
